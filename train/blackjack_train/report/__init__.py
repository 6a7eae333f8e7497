"""Results for people to read: tables, plots and the HTML report."""
