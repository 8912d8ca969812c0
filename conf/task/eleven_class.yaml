name: eleven_class
