"""The controllers. ``registry`` lists them."""
