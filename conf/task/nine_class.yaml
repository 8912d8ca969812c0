name: nine_class
