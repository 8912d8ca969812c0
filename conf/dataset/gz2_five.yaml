defaults: [catalog, _self_]
name: gz2_five
path: null
