"""Settings files: `probe.toml` for a rig, `job.toml` for a run."""
