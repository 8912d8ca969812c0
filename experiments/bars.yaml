# @package _global_
# Does balancing find the barred spirals? Every balance for every method, on three classes without a K cut.
defaults:
  - config
  - override dataset: gz2
  - override task: three_class
  - override split: cv
  - _self_

experiment_name: bars

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      balance: none,undersample,oversample,smote,class_weight
      method: cymorph_dt,cymorph_svm,cymorph_mlp,graph_clustering,googlenet,morphnet
