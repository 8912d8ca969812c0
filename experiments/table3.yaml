# @package _global_
# Barchi et al.'s Table 3: elliptical against spiral, by K cut.
defaults:
  - config
  - override dataset: gz1
  - override split: cv
  - _self_

experiment_name: table3

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      k_min: 5,10,20
      method: majority,cymorph_dt,cymorph_svm,cymorph_mlp,graph_clustering,googlenet
