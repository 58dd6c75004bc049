"""Questions, answers and judgements, and the totals that follow. Nothing here touches a file."""
