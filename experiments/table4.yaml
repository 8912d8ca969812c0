# @package _global_
# Barchi et al.'s Table 4: Galaxy Zoo 2's classes, by K cut.
defaults:
  - config
  - override dataset: gz2
  - override split: cv
  - _self_

experiment_name: table4

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      task: eleven_class,nine_class,seven_class,three_class
      k_min: 5,10,20
      method: cymorph_dt,cymorph_svm,cymorph_mlp,googlenet
