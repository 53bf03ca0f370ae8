print("running", __name__)
len = unused = "not the built-in"
