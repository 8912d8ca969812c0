name: cymorph_dt
_target_: benchmark.methods.method.Method
representation: ${cymorph}
classifier:
  _target_: benchmark.methods.tabular.Tabular
  estimator: {_target_: sklearn.tree.DecisionTreeClassifier, criterion: entropy}
  grid:
    max_depth: ${by_budget:[3],[4,8],[3,5,7,10]}
    min_samples_leaf: ${by_budget:[3],[5,20],[3,10,30]}
  tuning_rows: 30000
