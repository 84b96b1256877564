"""Who may ask the server for what. The page moves a motor."""
