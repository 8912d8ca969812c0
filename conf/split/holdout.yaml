name: holdout
seed: 0
