defaults: [morphnet, _self_]
name: morphnet_long
classifier:
  architecture:
    widths: ${by_budget:[16,32,32],[32,64,96,128],[32,64,96,128]}
  recipe:
    epochs: ${by_budget:3,10,24}
  symmetries: 4
