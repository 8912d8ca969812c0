name: seven_class
