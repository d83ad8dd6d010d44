add_layer(workloads FOLDERS model synthetic sbatch requests streams traces sacct snapshot .
          LINKS io scheduler PkgConfig::GSL Threads::Threads)
