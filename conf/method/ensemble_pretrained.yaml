defaults: [ensemble, _self_]
name: ensemble_pretrained
members: [morphnet, timm, morphometry_plus]  # timm downloads its weights once
