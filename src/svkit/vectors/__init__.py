"""From frames to one vector: location vectors, score spaces, supervectors and i-vectors."""
