# @package _global_
# The papers' five methods on simulated galaxies.
defaults:
  - config
  - override task: three_class
  - override budget: quick
  - _self_

experiment_name: demo

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      method: cymorph_dt,cymorph_svm,cymorph_mlp,graph_clustering,googlenet
