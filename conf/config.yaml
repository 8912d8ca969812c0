defaults:
  - dataset: simulated
  - task: as_labelled
  - method: cymorph_svm
  - balance: none
  - split: holdout
  - budget: full
  - _self_

k_min: 0  # keep galaxies with K >= k_min; 0 keeps all, also those without K
max_train: null  # train on at most this many labelled galaxies
seed: 0  # the model's; split.seed moves galaxies between the parts
experiment_name: default

hydra:
  run:
    dir: ${morphbench_home:}/hydra/${now:%Y-%m-%d_%H-%M-%S_%f}
  sweep:
    dir: ${morphbench_home:}/hydra/${now:%Y-%m-%d_%H-%M-%S_%f}
  help:
    app_name: morphbench run
