name: two_class
