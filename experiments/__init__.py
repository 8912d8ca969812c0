"""One Hydra config for each study."""
