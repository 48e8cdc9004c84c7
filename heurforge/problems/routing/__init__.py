"""What routing problems share: distances, TSPLIB and CSV files of points, pictures and tables of visits."""
