# @package _global_
# Accuracy against the number of labels: saving them is the point of graph clustering.
defaults:
  - config
  - override dataset: gz1
  - override split: cv
  - _self_

experiment_name: label_efficiency
k_min: 5

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      max_train: 10,20,40,160
      method: graph_clustering,cymorph_svm,morphometry_plus,morphnet
