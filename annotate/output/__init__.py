"""What commands write for people: files, tables, LaTeX, spreadsheets and phrases."""
