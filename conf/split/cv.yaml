name: cv
seed: 0
