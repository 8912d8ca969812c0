defaults: [catalog, _self_]
name: simulated
path: null
simulation:
  count: ${by_budget:150,1200,4000}
  size: ${by_budget:64,80,96}
  seed: 0
