print("running", __name__)
VALUE = 1
