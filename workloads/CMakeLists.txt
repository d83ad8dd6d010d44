add_layer(workloads FOLDERS model synthetic sbatch requests streams traces sacct snapshot kubernetes .
          LINKS io scheduler PkgConfig::GSL Threads::Threads)
