"""The box itself: its clock, its power and its USB sticks, through the system's own tools and polkit."""
