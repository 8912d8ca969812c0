name: three_class
