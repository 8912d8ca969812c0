name: cymorph_mlp
_target_: benchmark.methods.method.Method
representation: ${cymorph}
classifier:
  _target_: benchmark.methods.tabular.Tabular
  estimator:
    _target_: benchmark.methods.mlp.Mlp
    layers: [44, 88, 22]
    epochs: 20
  grid:
    alpha: ${by_budget:[1],[0.3,3],[0.3,1,3]}
