"""Planning for every device: promotion, broadcasting, overlap and result layouts."""
