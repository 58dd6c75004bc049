"""Reading notebooks, and finding a student's answers in them."""
