FROM prompt_ranks ORDER BY track, best_rank, sweep, prompt
