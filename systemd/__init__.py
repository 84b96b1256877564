"""What makes a Raspberry Pi or Jetson a field box: its system files, and their installer."""
