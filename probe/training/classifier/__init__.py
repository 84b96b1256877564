"""Train the crack classifier, from photographs and synthetic walls or from a crew's reviewed runs."""
