defaults: [catalog, _self_]
name: gz2
path: null
