"""From camera pixels to the ball's position on the plate."""
