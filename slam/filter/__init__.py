"""The bearing-only extended Kalman filter. It takes sightings and knows no image."""
