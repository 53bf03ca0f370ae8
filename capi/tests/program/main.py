import parts.half

answer = parts.half.HALF * 2
