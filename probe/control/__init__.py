"""The controller: lift safety, depth and recording."""
