"""One request to a Flask application."""

from flask import Flask

app = Flask(__name__)
app.add_url_rule("/hello/<name>", "hello", lambda name: {"hello": name})
print(app.test_client().get("/hello/world").get_json())
