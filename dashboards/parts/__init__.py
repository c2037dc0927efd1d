"""The pieces that the views and the live page are built from."""
