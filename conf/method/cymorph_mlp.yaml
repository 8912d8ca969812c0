name: cymorph_mlp
_target_: benchmark.methods.method.Method
representation: ${cymorph}
classifier:
  _target_: benchmark.methods.tabular.Tabular
  estimator:
    _target_: benchmark.methods.mlp.Mlp
    layers: [44, 88, 22]
    iterations: ${by_budget:30,60,80}
  grid:
    alpha: ${by_budget:[3],[3,10],[1,3,10]}
