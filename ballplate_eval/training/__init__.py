"""PPO training and controller tuning."""
