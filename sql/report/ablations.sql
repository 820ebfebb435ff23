FROM ablations ORDER BY track, model, augment DESC, reflect DESC, top_k, k, system
