"""The MuJoCo plant: arm, plate, ball and camera."""
