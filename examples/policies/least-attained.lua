-- Least attained service, by user: whoever has had the least of the cluster goes first. It needs no
-- limits. Tiresias (Gu and others, 2019) ranks single jobs in this way, and also preempts them.
--
--     headroom run SCENARIO --set policy.order='{script: least-attained.lua}'
function priority(job, now)
    return -job.user_service
end
