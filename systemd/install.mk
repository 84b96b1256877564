# Setting up a field box. docs/install.md describes the variables.
INSTALLER = $(PYTHON) -B -m systemd.installer
PYTHONS ?= 3.10 3.11 3.12 3.13
STICK ?= build/stick
export DESTDIR WHEELS WIFI FORCE LIFT COUNTER IMU CAMERA STICK

.PHONY: install uninstall wheels check-wheels check-arm

install:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 10) and "probe: this needs Python 3.10 or later.")'
	@$(INSTALLER) install --destdir="$$DESTDIR" --wheels="$$WHEELS" --wifi="$$WIFI" --force="$$FORCE" \
		--lift="$$LIFT" --counter="$$COUNTER" --imu="$$IMU" --camera="$$CAMERA"

uninstall:
	@$(INSTALLER) uninstall --destdir="$$DESTDIR" --force="$$FORCE"

wheels: venv
	$(BIN)/python -m systemd.wheels --stick="$$STICK" $(PYTHONS)

check-wheels: venv
	$(BIN)/python -m systemd.wheels $(PYTHONS)

check-arm: venv
	$(BIN)/python -m tests.arm.check
