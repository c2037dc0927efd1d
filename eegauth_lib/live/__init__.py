"""The live practical: a headset's stream, the class's folder, and what passes between them."""
