name: class_weight
