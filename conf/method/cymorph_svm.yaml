name: cymorph_svm
_target_: benchmark.methods.method.Method
representation: ${cymorph}
classifier:
  _target_: benchmark.methods.tabular.Tabular
  estimator: {_target_: benchmark.methods.svm.RbfSvm, exact_rows: 10000, landmarks: 200}
  grid:
    C: ${by_budget:[3],[1,10],[1,10,100]}
    gamma: ${by_budget:[0.1],[0.1],[0.03,0.15]}
  calibrate: true
